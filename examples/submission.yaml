# joust submit --file examples/submission.yaml --wait
model_repo: HuggingFaceTB/SmolLM2-135M-Instruct
model_name: smol-chatml-q4
profile: q4
reward_model: default

generation_params:
  temperature: 0.8
  top_k: 40
  best_of: 4
  stopping_words: ["\n", "<|im_end|>"]

# ChatML. Double quotes make \n a newline.
formatter:
  memory_template: "<|im_start|>system\nYou are {bot_name}. {memory}"
  prompt_template: "{prompt}<|im_end|>\n"
  bot_template: "<|im_start|>assistant\n{message}<|im_end|>\n"
  user_template: "<|im_start|>user\n{message}<|im_end|>\n"
  response_template: "<|im_start|>assistant\n"
  truncate_by_message: true
