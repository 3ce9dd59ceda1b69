/** Starts Python workers through Spark's own runners, whose internals differ between versions. */
package org.elementwise.shims.python;
