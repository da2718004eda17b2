# From the bottom up: a folder may include only those before it.
joust_folders(submission experiment trial store jobs deploy evaluation pipeline trial_jobs
              service server)
