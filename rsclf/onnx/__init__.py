"""Writing a fitted model as an ONNX file. Importing this package needs the extra "onnx".

Each function that builds part of the graph mirrors one of the model's own. ``save_onnx`` runs the
file beside the model, so a step that has changed without its mirror stops the export.
"""

from rsclf.onnx.classifiers import can_export
from rsclf.onnx.file import OUTPUTS, save_onnx

__all__ = ["OUTPUTS", "can_export", "save_onnx"]
