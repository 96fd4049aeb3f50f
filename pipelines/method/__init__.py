"""Everything that learns from reviews or answers a question. None of it sees held-out reviews.

- `text`: words, embeddings and escaping, from one review's text alone.
- `labels`: the themes, features and sentiment with which reviews are labelled.
- `questions`: the question families. Its docstring says how to add one.
- `answerers`: the personas, the engines that answer for them, and the baselines.
- `llm`: calls to a language model.
"""
