# For each Rasa replica; remove a channel that you do not use. Settings come from the environment:
#   TELEGRAM_TOKEN, TELEGRAM_WEBHOOK_URL, TELEGRAM_WEBHOOK_SECRET
#   SLACK_BOT_TOKEN, and SLACK_SIGNING_SECRET or SLACK_APP_TOKEN
convline.components.channels.TelegramChannel:
  webhook_url: ${TELEGRAM_WEBHOOK_URL}  # named so that it is required: only one process may poll
convline.components.channels.SlackChannel: {}
