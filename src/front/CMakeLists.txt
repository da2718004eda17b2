# From the bottom up: a folder may include only those before it.
joust_folders(api web pack cli worker_cli)
