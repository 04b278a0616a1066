"""The models ICoref and C2F, which share a span scorer and a file format, and differ in linker."""
