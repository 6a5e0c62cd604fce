"""The Django project, and what people touch."""
