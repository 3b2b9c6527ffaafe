from datetime import UTC, datetime

import pytest

from focuscrawl.freshness.noise import differs_beyond_noise

OLD_TIME = datetime(2027, 1, 8, 10, 15, 2, tzinfo=UTC).timestamp()
NEW_TIME = datetime(2027, 1, 9, 23, 1, 59, tzinfo=UTC).timestamp()


def is_content_change(old_text, new_text):
    return differs_beyond_noise(["News", *old_text.split("\n")], OLD_TIME, ["News", *new_text.split("\n")], NEW_TIME)


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        ("Page generated at 2027-01-08T10:15:02Z in 0.031 s", "Page generated at 2027-01-09T23:01:59Z in 0.4 s"),
        ("Page rendered in 12 ms by web3", "Page rendered in 140 ms by web3"),
        ("Generated at 10:15:01", "Generated at 10:15:02"),
        ("Friday, January 8th, 2027 5:15 AM EST", "Saturday, January 9th, 2027 6:01 PM EST"),
        ("Fri Jan  8 10:15:02 2027", "Sat Jan  9 23:01:59 2027"),
        ("15:45:03", "04:31:58"),
        ("Last updated: 08/01/2027", "Last updated: 09/01/2027"),
        ("The current time is 10:15 in London.", "The current time is 23:01 in London."),
        ("Server time: 1799372871.25", "Server time: 1799372999.5"),
        ("By Ada, 3 minutes ago. 1,204 views", "By Ada, an hour ago. 1,377 views"),
        ("You are visitor number 1041.", "You are visitor number 1042."),
        ("Advertisement: cheap shoes", "Sponsored: a maker of hats"),
    ],
)
def test_clock_counter_or_labelled_advertisement_is_noise(old_text, new_text):
    assert not is_content_change(old_text, new_text)
    assert is_content_change(f"{old_text} | 5 mW", f"{new_text} | 5 MW")


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        ("Oak wall clock, now $49", "Oak wall clock, now $89"),
        ("Now 49", "Now 89"),
        ("Today: 12.50", "Today: 14.50"),
        ("The delivery time is 3 days", "The delivery time is 30 days"),
        ("It is now 49 euros", "It is now 89 euros"),
        ("Power generated at 40 MW", "Power generated at 41 MW"),
        ("Generated at 10:15:02, price $49", "Generated at 10:15:03, price $89"),
        ("Last updated 3 May 2027: 12 left", "Last updated 4 May 2027: 2 left"),
        ("Sponsored: shoes for $49", "Sponsored: shoes for $89"),
        ("Sponsored by Acme", "Sponsored by Globex"),
        ("The suite has 2 views", "The suite has 3 views"),
        ("5 mW", "5 MW"),
        ("polish", "Polish"),
        ("Winning time\n2:03:59", "Winning time\n2:01:09"),
        ("Opens\n09:00", "Opens\n10:00"),
        ("Time: 19:00", "Time: 20:00"),
        ("Kick-off at 15:00 local time", "Kick-off at 17:30 local time"),
        ("Copyright 2026", "Copyright 2027"),
        ("Call 1800555123", "Call 1800999777"),
        ("The deadline has been updated to 3 May 2027", "The deadline has been updated to 9 June 2028"),
        ("Deadline\n3 May 2027", "Deadline\n9 June 2027"),
        ("Firmware updated to 2.10.12", "Firmware updated to 2.10.13"),
        ("A\nIn stock\nB\nRecalled", "A\nRecalled\nB\nIn stock"),
        ("A", "A\nB"),
    ],
)
def test_price_quantity_date_or_letter_case_is_content(old_text, new_text):
    assert is_content_change(old_text, new_text)
