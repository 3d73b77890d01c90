"""The names that stand beside the explainers' labels, and that no explainer may take."""

# The model's own output, which is scored like an explainer.
MODEL = "model"
# The controls: explanations that are pure noise, and that are the rows themselves.
NOISE = "control: noise"
IDENTITY = "control: identity"
CONTROLS = (NOISE, IDENTITY)
