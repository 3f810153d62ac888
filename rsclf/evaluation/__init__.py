"""Getting one method's predictions on one data set: by a shortcut or fit by fit, with tuning."""
