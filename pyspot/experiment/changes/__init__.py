"""Noticing that a study has changed, so that one store never mixes two experiments.

No single way is complete, so three are combined. `fingerprint` digests the settings, `sources` follows the user's
files, and `replay` makes a stored run again. `enrolment` applies the first two.
"""
