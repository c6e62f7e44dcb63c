"""Tables, study files and bundled sets in; a validated Dataset out."""
