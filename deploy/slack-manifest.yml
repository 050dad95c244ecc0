# Paste this at https://api.slack.com/apps under "Create New App", "From a manifest".
display_information:
  name: Convline
  description: A Rasa bot that understands follow-ups and holds a conversation
features:
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Convline
    always_online: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - chat:write
      - im:history
settings:
  # For the Events API, turn this off and give both sections below
  # `request_url: https://YOUR_HOST/webhooks/slack/webhook`.
  socket_mode_enabled: true
  event_subscriptions:
    bot_events:
      - app_mention
      - message.im
  interactivity:
    is_enabled: true
  token_rotation_enabled: false
