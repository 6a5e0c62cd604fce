"""What the customer is told. Each sentence is a template, filled from verified claims."""
