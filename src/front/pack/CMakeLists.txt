joust_library(pack
  SOURCES chat_templates.cc model_card.cc pack.cc serving_files.cc
  DEPS joust_wire)
joust_embed(pack chat_template.jinja)
