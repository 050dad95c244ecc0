convline.components.channels.WebChannel:
