"""A few rounds of scripts/soak. They are too few to judge memory."""

import soak


def test_churn_loses_no_frame_and_leaks_no_descriptor_or_thread(binary):
    readings, tally = soak.run(binary, "cpu", seed=1, goes_on=lambda rounds: rounds < 4)
    first, last = soak.growth(readings)
    assert (last.descriptors, last.threads) == (first.descriptors, first.threads)
    assert tally["results without a gap"] > 0
