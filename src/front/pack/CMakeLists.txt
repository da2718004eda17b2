joust_library(pack
  SOURCES chat_templates.cc model_card.cc pack.cc serving_files.cc
  DEPS joust_deploy)
joust_embed(pack chat_template.jinja)
