"""The ways to Shapley values, among which `SHAP` picks one."""
