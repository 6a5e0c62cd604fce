"""The specialist that applies the policy. It sees typed values, never what the customer wrote."""
