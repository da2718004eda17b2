# Settings for `joust serve --config FILE`. The systemd unit reads /etc/joust/joust.yaml.
# `joust serve --help` lists them all, and `joust doctor --config FILE` tries them out.

# The server speaks plain HTTP. On a public network, put a proxy before it for TLS.
listen: 127.0.0.1:8700
# address_header: X-Forwarded-For

# The unit may write only under /var/lib/joust.
data: /var/lib/joust/data

# What all workers together may take. The default is four fifths of the machine's memory.
# memory_mb: 16384

# Who may vote in the console, and who may read /metrics.
# voters: logged_in
# metrics: admin

# PostgreSQL in place of SQLite. With a password in it, keep this file from other users.
# database_url: postgresql://joust:PASSWORD@localhost/joust

# Converted models in a bucket, in place of the data folder.
# artifacts_url: s3://joust/models
# s3_endpoint: http://localhost:9000
# s3_access_key: ACCESS_KEY
# s3_secret_key: SECRET_KEY
