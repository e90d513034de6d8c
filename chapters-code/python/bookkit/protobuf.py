"""Protobuf's message classes, without its compiler."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


def message_type(name: str, **fields: str) -> Any:
    """The class that `protoc` would make. A field is "double" or "repeated double"."""
    file = descriptor_pb2.FileDescriptorProto(name=f"{name}.proto", syntax="proto3")
    message = file.message_type.add(name=name)
    for number, (field, declared) in enumerate(fields.items(), start=1):
        label, _, kind = declared.upper().rpartition(" ")
        label, kind = f"LABEL_{label or 'OPTIONAL'}", f"TYPE_{kind}"
        message.field.add(name=field, number=number, label=label, type=kind)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
