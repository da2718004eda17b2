# From the bottom up: a folder may include only those before it.
joust_folders(arch tokenizer backends engine convert guard judge reward upstream worker)
