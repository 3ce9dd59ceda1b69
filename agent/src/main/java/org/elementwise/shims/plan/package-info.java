/**
 * Adapters for Spark's plan nodes and planner: base classes for a physical operator written in
 * Java, access to operators whose constructors differ between versions, and rule injection.
 */
package org.elementwise.shims.plan;
