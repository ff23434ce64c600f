"""From a rendered plan to a file: encoding it in parts, joining those, and recording what was done."""
