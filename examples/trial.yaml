# Which of two small models, at which temperature, answers best? Run it with
#
#   ./run trial run examples/trial.yaml --report report.html
#
# docs/reference/trials.md describes every key.
conversations: builtin # Or your own logs, such as logs.jsonl
sample: 12
settings:
  formatter: auto
  reward_model: none
  generation_params: {best_of: 1, max_output_tokens: 48}
grid:
  model_repo: [HuggingFaceTB/SmolLM2-135M-Instruct, HuggingFaceTB/SmolLM2-360M-Instruct]
  generation_params.temperature: [0.5, 3]
judge: HuggingFaceTB/SmolLM2-1.7B-Instruct
max_verdicts: 36
guard: none # One download less
require: [empty_rate<10%]
