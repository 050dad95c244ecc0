# For a plain `rasa run`. `make web`, `make telegram` and `make slack` use the files in deploy/.
convline.components.channels.WebChannel:
