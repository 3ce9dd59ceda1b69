/**
 * Scala interoperability, and the parts of Spark that differ between the supported versions. The
 * agent is one jar, compiled against Spark 4.1. It never reads Spark's version number: {@link
 * org.elementwise.shims.ReflectiveMember} finds whichever signature exists, and {@link
 * org.elementwise.shims.LinkageChecker} verifies at startup that no symbol is missing.
 */
package org.elementwise.shims;
