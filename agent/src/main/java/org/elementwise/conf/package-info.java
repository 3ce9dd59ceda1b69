/**
 * Configuration: the agent's own {@code spark.elementwise.*} settings, and the snapshot of a
 * session's settings that tasks need in order to run Python UDFs.
 */
package org.elementwise.conf;
