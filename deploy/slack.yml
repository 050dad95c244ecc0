# Credentials for `make slack`. Settings that are not given here come from the environment:
#   SLACK_BOT_TOKEN         always
#   SLACK_APP_TOKEN         for Socket Mode
#   SLACK_SIGNING_SECRET    for the Events API
convline.components.channels.SlackChannel: {}
