"""How the local engine answers a question that belongs to no family, or why it abstains.

`evidence.find_evidence` turns a question into votes by training reviews. It reads the options with
`scales`, then applies the rules in `mentions` or `judgements`. Any step that is unsure of the
question's meaning raises `UnanswerableError`. `engine.answer_openly` forecasts from the votes.
"""
