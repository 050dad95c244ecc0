# Credentials for `make telegram`. Settings that are not given here come from the environment:
#   TELEGRAM_TOKEN                                   always
#   TELEGRAM_WEBHOOK_URL, TELEGRAM_WEBHOOK_SECRET    for a webhook in place of long polling
convline.components.channels.TelegramChannel: {}
