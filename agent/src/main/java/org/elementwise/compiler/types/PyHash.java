package org.elementwise.compiler.types;

import java.security.MessageDigest;

/** A hash object of Python's {@code hashlib}. */
public record PyHash(MessageDigest digest) implements PyObject {}
