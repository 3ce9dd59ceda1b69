package org.elementwise.compiler.runtime;

import java.util.List;

/**
 * What the compiler found out about a UDF.
 *
 * @param fallbackReasons a description of each point at which the UDF may fall back to Python
 * @param mutatesCollections whether the UDF may mutate a list, dict or set
 * @param hasSideEffects whether a call that falls back may print or log in Python
 */
public record UdfProperties(
    List<String> fallbackReasons, boolean mutatesCollections, boolean hasSideEffects) {}
