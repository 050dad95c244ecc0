# For each Rasa replica. Rasa fills in the variables, and refuses to start if one is not set.
nlg:
  type: convline.components.ConvlineNLG
  url: http://${MODELS_ADDRESS}  # nginx, in front of the model servers
  token: ${CONVLINE_TOKEN}

# The Telegram and Slack channels keep their inbox here too.
lock_store:
  type: redis
  url: ${REDIS_HOST}
  port: ${REDIS_PORT}
  password: ${REDIS_PASSWORD}

tracker_store:
  type: SQL
  dialect: postgresql
  url: ${POSTGRES_HOST}
  port: ${POSTGRES_PORT}
  db: rasa
  username: rasa
  password: ${POSTGRES_PASSWORD}
