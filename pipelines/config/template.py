"""The `hindcast.toml` that `hindcast init` writes."""

TEMPLATE = """\
# Hindcast's settings. The values shown are the defaults; a section behind # is an example.

[holdout]
test_days = 90            # the latest days, hidden from the audience and used to score it
# earlier_windows = 8     # scored once, for a track record; with a language model, 0 unless set

[nightly]
at = "03:00"              # in UTC
lag_days = 3              # score as of this many days ago, since stores show reviews late
catch_up_days = 14        # make up the nights that were missed in this many days
keep_dagster_days = 30    # delete Dagster's record of older runs; the scores stay

[report]
stale_after_days = 14
quote_reviews = false     # whether the public site may quote each persona's typical reviews
public_trials = []        # the trials whose results it may show, by name

# [alerts]                # called when a run fails, the report goes stale or a trial ends
# webhook = "https://example.com/hook"

# [[sources]]             # pulled every night; files can also be dropped in inbox/my-app/
# audience = "my-app"
# store = "apple-feed"    # or app-store-connect, or google-play
# app = "123456789"
# country = "us"

# [llm]                   # for --engine llm; the key is OPENAI_API_KEY
# model = "my-model"
# budget = 5.0            # a hard stop, at the prices below
# models.my-model = { input_price = 0.4, output_price = 1.6 }   # for a million tokens

# [themes]                # `hindcast themes` previews these edits
# exclude = ["bank"]
# rename = { bags = "Luggage" }
# words = { wifi = ["wifi", "wi-fi"] }

# [themes.patterns]       # your own themes, as regular expressions in single quotes
# refunds = 'refund|money back'

# [audiences.my-app-ios]  # part of an app's reviews, with settings of its own
# app = "my-app"
# platform = "ios"        # also country and language; each may be a list
# test_days = 120
# private = true          # keep it off the public site
"""
