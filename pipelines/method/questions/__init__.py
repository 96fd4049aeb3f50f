"""The questions, one file per family, and how reviews are counted as answers to them.

To add a question family:

1. Write a subclass of `family.Family` in a new file here. `theme_rating.py` is a short example.
2. Add it to `FAMILIES` in `registry.py`.
3. Add its name to `FamilyName` in `pipelines/config/settings.py`. That turns it on by default,
   which changes the method id of every audience that does not set `questions.families`.
4. Describe it in `reports/methodology.html`, `reports/pack.md` and `docs/method.md`.

The answerers, the scoring and the report's tables take their families from the registry.
`tests/method/questions/test_families.py` is where families are tested.
"""
