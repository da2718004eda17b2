# ./run package builds this. A test holds its versions to environment.yml and CMakeLists.txt.
context:
  version: 0.1.0

package:
  name: joust
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    file: build.sh
    env:
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake 4.4.*
    - ninja 1.13.*
    - ccache 4.14.*
  host:
    - llama.cpp 9222.* cpu*
    - libhwy 1.4.*
    - libboost-headers 1.91.*
    - gperftools 2.18.*
    - libcurl 8.23.*
    - nlohmann_json 3.12.*
    - inja 3.5.*
    - prometheus-cpp 1.3.*
    - cli11 2.7.*
    - fmt 12.1.*
    - spdlog 1.17.*
    - yaml-cpp 0.8.*
    - libsqlite 3.54.*
    - libpq 18.6.*
    - pugixml 1.15.*
    - icu 78.3.*
    - libutf8proc 2.11.*
    - eigen 5.0.*
    - openssl 3.6.*
    - zlib 1.3.*
    - gtest 1.17.*
    - libiconv
  run:
    # Its ABI changes from one version to the next, but is the same in its CPU and CUDA builds.
    - llama.cpp 9222.*
  ignore_run_exports:
    # Header-only, linked statically, or only for the tests.
    from_package: [cli11, eigen, gperftools, gtest, inja, libboost-headers, nlohmann_json]

tests:
  - package_contents:
      bin: [joust, joust-worker]
      files:
        - lib/systemd/system/joust.service
        - lib/sysusers.d/joust.conf
        - share/joust/joust.yaml
        - share/licenses/joust/LICENSE
  - script:
      - test "$(joust --version)" = "joust ${{ version }}"
      - HF_HUB_OFFLINE=1 joust doctor --data data
      - joust convert tests/fixtures/tiny/llama model.gguf
    files:
      source: [tests/fixtures/tiny/llama/]

about:
  summary: Tells you which of your chat models people prefer
  description: |
    Joust quantizes a Hugging Face model, deploys it, serves best-of-N replies picked by a reward
    model, rates it in blind battles, and retires it once it has lost.
  license: Apache-2.0
  license_file: LICENSE
