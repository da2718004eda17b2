# What builds and runs Joust. ./run creates this environment.
channels:
  - conda-forge
dependencies:
  - gxx=16.2
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - llama.cpp=9222=cpu*
  - libhwy=1.4
  - libboost-headers=1.91
  - gperftools=2.18
  - libcurl=8.23
  - nlohmann_json=3.12
  - inja=3.5
  - prometheus-cpp=1.3
  - cli11=2.7
  - fmt=12.1
  - spdlog=1.17
  - yaml-cpp=0.8
  - libsqlite=3.54
  - libpq=18.6
  - pugixml=1.15
  - icu=78.3
  - libutf8proc=2.11
  - eigen=5.0
  - openssl=3.6
  - zlib=1.3
  - gtest=1.17
