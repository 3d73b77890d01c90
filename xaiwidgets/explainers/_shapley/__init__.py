"""The estimators of Shapley values, among which `SHAP` picks one."""
