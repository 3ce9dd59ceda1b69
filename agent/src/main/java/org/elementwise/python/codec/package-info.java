/**
 * Encodes UDF arguments and decodes results, a column at a time. The fast encodings, raw buffers
 * and {@code marshal}, are used only where they yield the same values as Spark's own pickle or
 * Arrow conversion. Everything else goes through Spark's code.
 */
package org.elementwise.python.codec;
