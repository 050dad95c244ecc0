"""Runs the deployment in deploy/cluster/ on this machine, breaks parts of it, and checks every reply."""

import argparse
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from channels.mocks.slack import MockSlack
from channels.mocks.telegram import MockTelegram
from drill import stages
from drill.cluster import Cluster
from drill.conversation import Conversation
from drill.report import Report
from drill.script import BURST, scripts


def main():
    parser = argparse.ArgumentParser(prog="drill", description=__doc__)
    parser.add_argument("--conversations", type=int, default=20)
    parser.add_argument("--messages", type=int, default=400, help="in all, for the first stage")
    options = parser.parse_args()
    if options.conversations < 1 or options.messages < 2 * BURST * options.conversations:
        parser.error(f"it takes a conversation or more, with at least {2 * BURST} messages for each")

    folder, report = Path(tempfile.mkdtemp(prefix="convline-drill-")), Report()
    print(f"Starting. The logs are in {folder}, which is kept if the drill fails.", flush=True)
    with (
        closing(MockTelegram("telegram")) as telegram,
        closing(MockSlack("slack")) as slack,
        closing(Cluster(folder, telegram, slack)) as cluster,
    ):
        cluster.start()
        conversations = [
            Conversation((telegram, slack)[number % 2], script)
            for number, script in enumerate(scripts(options.conversations, options.messages))
        ]
        stages.try_the_doors(cluster, report)
        stages.lose_a_model_server(cluster, conversations, report)
        stages.flood(cluster, conversations, report)
        stages.lose_a_replica(cluster, conversations, report)
        for broken in telegram.violations + slack.violations:
            report.violation(f"a platform's limit was broken: {broken}")

    print(f"{report.violations} violations.")
    if report.violations:
        sys.exit(1)
    shutil.rmtree(folder)


main()
