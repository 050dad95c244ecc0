"""The corpora that `convline data` knows."""

from convline.corpora.canard import CANARD
from convline.corpora.dailydialog import DAILYDIALOG
from convline.corpora.rewrite import REWRITE
from convline.corpora.topical_chat import TOPICAL_CHAT

CORPORA = {corpus.name: corpus for corpus in (REWRITE, CANARD, DAILYDIALOG, TOPICAL_CHAT)}
