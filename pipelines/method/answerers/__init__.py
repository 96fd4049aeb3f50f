"""Everything that answers a question: the personas, the engines and the baselines.

`personas` segments the training reviews. `local_engine` answers for each persona with a `forecast`,
and `llm_engine` with a language model. `baselines` are what both are compared with. Every answerer
returns the types in `answers`. `open_questions` handles questions that belong to no family.
"""
