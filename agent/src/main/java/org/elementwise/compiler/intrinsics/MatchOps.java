package org.elementwise.compiler.intrinsics;

import java.util.Arrays;
import java.util.stream.Stream;
import org.elementwise.compiler.types.CodePoints;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyDict;
import org.elementwise.compiler.types.PyMatch;
import org.elementwise.compiler.types.PyTuple;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for {@code re.Match}. A group is given by its name or number.
 */
public final class MatchOps {
  private MatchOps() {}

  @Intrinsic("Match.group")
  public static String getWholeMatch(PyMatch match) {
    return match.text().substring(match.offsets()[0], match.offsets()[1]);
  }

  @Intrinsic({"Match.group", "[]"})
  public static @Nullable Object getGroup(
      ExecutionBudget budget, PyMatch match, @Nullable Object group) {
    return getGroupOrDefault(budget, match, group, null);
  }

  @Intrinsic("Match.group")
  public static PyTuple getSeveralGroups(
      ExecutionBudget budget,
      PyMatch match,
      @Nullable Object first,
      @Nullable Object second,
      @Nullable Object... others) {
    return new PyTuple(
        Stream.concat(Stream.of(first, second), Stream.of(others))
            .map(group -> getGroup(budget, match, group))
            .toArray());
  }

  @Intrinsic(value = "Match.groups", keywords = "default=")
  public static PyTuple getGroups(
      ExecutionBudget budget, PyMatch match, @Nullable Object defaultValue) {
    @Nullable Object[] groups = new Object[match.pattern().groupCount];
    Arrays.setAll(
        groups,
        index -> getGroupOrDefault(budget, match, index + 1L, Omitted.orElse(defaultValue, null)));
    return new PyTuple(groups);
  }

  @Intrinsic("Match.groupdict")
  public static PyDict getNamedGroups(ExecutionBudget budget, PyMatch match) {
    return match.pattern().groupNumbers.copy(number -> getGroup(budget, match, number));
  }

  @Intrinsic("Match.start")
  public static long getStart(PyMatch match, @Nullable Object... group) {
    return CodePoints.toIndex(match.text(), match.getStartOffset(getOptionalGroup(group)));
  }

  @Intrinsic("Match.end")
  public static long getEnd(PyMatch match, @Nullable Object... group) {
    return CodePoints.toIndex(match.text(), match.getEndOffset(getOptionalGroup(group)));
  }

  @Intrinsic("Match.span")
  public static PyTuple getSpan(PyMatch match, @Nullable Object... group) {
    return new PyTuple(getStart(match, group), getEnd(match, group));
  }

  static @Nullable Object getGroupOrDefault(
      ExecutionBudget budget,
      PyMatch match,
      @Nullable Object group,
      @Nullable Object defaultValue) {
    String text = match.getGroup(group);
    budget.chargeCost(text == null ? 0 : text.length());
    return text == null ? defaultValue : text;
  }

  private static @Nullable Object getOptionalGroup(@Nullable Object[] arguments) {
    Fallback.require(arguments.length <= 1);
    return arguments.length == 0 ? (Object) 0L : arguments[0];
  }
}
