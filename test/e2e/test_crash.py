"""A short run of the crash test."""

from crash import CrashTest
from support.case import Case


class Crash(Case):
    def test_every_item_exists_exactly_once_after_each_kill(self):
        totals = CrashTest(self.folder, seed=1).run(kills=12)

        # The run proves nothing unless maps swapped and changes were committed in the course of it.
        self.assertGreater(totals["swaps"], 0)
        self.assertGreater(totals["actions known to be committed"], 0)
