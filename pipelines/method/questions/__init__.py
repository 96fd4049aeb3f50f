"""The questions, one file per family, and how reviews are counted as answers to them.

To add a question family:

1. Write a subclass of `family.Family` in a new file here. `theme_rating.py` is a short example.
2. Add it to `FAMILIES` in `registry.py`.
3. Add its name to `FamilyName` in `pipelines/config/settings.py`. That turns it on by default,
   which changes the method id of every audience that does not set `questions.families`.
4. Give it a sentence in `reports/methodology.html`, which cannot be drawn without one.
5. Describe it in `reports/pack.md`, `docs/method.md` and wherever else the docs list the families.

That is all for a family that is counted from a review's rating, platform, themes, features or tone.
One that needs another stored column, such as the country, also has to bring that column here:

- add it to `FACTS` in `reviews/corpus.py` and to `Selection.facts` in `reviews/selection.py`, and
  see that `comparisons/frames/freezing.py` copies it only once;
- learn its options from the training reviews in `method/labels/codebook.py`;
- give each persona its shares in `method/answerers/profiles.py` and `family.Tendencies`. Stored
  runs hold profiles, so the new field needs a default.

The answerers, the scoring and the report's tables take their families from the registry.
`tests/method/questions/test_families.py` is where families are tested.
"""
