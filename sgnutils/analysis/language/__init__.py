"""New wordings, withheld sentences and pretrained spaces."""
