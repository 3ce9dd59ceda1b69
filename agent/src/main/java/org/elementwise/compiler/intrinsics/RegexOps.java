package org.elementwise.compiler.intrinsics;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.elementwise.compiler.types.ErrorClass;
import org.elementwise.compiler.types.ExecutionBudget;
import org.elementwise.compiler.types.Fallback;
import org.elementwise.compiler.types.PyMatch;
import org.elementwise.compiler.types.PyPattern;
import org.jspecify.annotations.Nullable;

/**
 * {@linkplain Intrinsic Intrinsics} for the methods of a compiled pattern. The frontend lowers the
 * functions of {@code re} to them. Those that return an {@code Object} return a match or None.
 */
@SuppressWarnings("NonApiType") // ArrayList is a Python list, whereas List also includes tuples.
public final class RegexOps {
  private RegexOps() {}

  @Intrinsic("Pattern.match")
  public static @Nullable Object match(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    return startSearch(budget, pattern, text).matchPrefix();
  }

  @Intrinsic("Pattern.fullmatch")
  public static @Nullable Object fullMatch(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    return startSearch(budget, pattern, text).matchWholeText();
  }

  @Intrinsic("Pattern.search")
  public static @Nullable Object search(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    return startSearch(budget, pattern, text).findNext();
  }

  /** Finds all matches at once, which no UDF can tell from finding them on demand. */
  @Intrinsic("Pattern.finditer")
  public static Iterator<?> iterateMatches(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    return listMatches(budget, pattern, text, Omitted.VALUE).iterator();
  }

  /**
   * Returns the matches that {@code sub} replaces: the first {@code count}, or all if that is 0.
   */
  @Intrinsic("list matches")
  public static ArrayList<@Nullable Object> listMatches(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text, @Nullable Object count) {
    long maxCount = Omitted.toLong(count, 0);
    Fallback.require(maxCount >= 0);
    RegexSearch search = startSearch(budget, pattern, text);
    ArrayList<@Nullable Object> matches = new ArrayList<>();
    for (PyMatch match;
        (maxCount == 0 || matches.size() < maxCount) && (match = search.findNext()) != null; ) {
      SequenceOps.append(matches, match);
    }
    return matches;
  }

  @Intrinsic(value = "Pattern.findall")
  public static ArrayList<@Nullable Object> findAll(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    ArrayList<@Nullable Object> results = listMatches(budget, pattern, text, Omitted.VALUE);
    results.replaceAll(item -> {
      PyMatch match = (PyMatch) Objects.requireNonNull(item);
      return pattern.groupCount > 1
          ? MatchOps.getGroups(budget, match, "")
          : MatchOps.getGroupOrDefault(budget, match, (long) pattern.groupCount, "");
    });
    return results;
  }

  @Intrinsic(value = "Pattern.split", keywords = "maxsplit=")
  public static ArrayList<@Nullable Object> split(
      ExecutionBudget budget, PyPattern pattern, String text, @Nullable Object maxSplitCount) {
    budget.chargeCost(text.length());
    ArrayList<@Nullable Object> parts = new ArrayList<>();
    int offset = 0;
    for (Object item : listMatches(budget, pattern, text, maxSplitCount)) {
      PyMatch match = (PyMatch) Objects.requireNonNull(item);
      SequenceOps.append(parts, text.substring(offset, match.offsets()[0]));
      SequenceOps.extend(parts, MatchOps.getGroups(budget, match, null));
      offset = match.offsets()[1];
    }
    parts.add(text.substring(offset));
    return parts;
  }

  @Intrinsic(value = "Pattern.sub", keywords = "count=")
  public static String substitute(
      ExecutionBudget budget,
      PyPattern pattern,
      String template,
      @Nullable Object text,
      @Nullable Object count) {
    // Python rejects an invalid template even if nothing matches.
    List<Object> templateParts =
        template.indexOf('\\') < 0 ? null : ReplacementTemplate.parseTemplate(template, pattern);
    ArrayList<@Nullable Object> matches = listMatches(budget, pattern, text, count);
    return replaceMatches(
        StringOps.castToString(text),
        matches,
        index ->
            templateParts == null
                ? template
                : ReplacementTemplate.expandTemplate(
                    templateParts, (PyMatch) Objects.requireNonNull(matches.get(index))));
  }

  /** Completes a {@code sub} with a function, which the frontend has called on each match. */
  @Intrinsic("replace matches")
  public static String substituteResults(
      String text, ArrayList<?> matches, ArrayList<?> replacements) {
    return replaceMatches(text, matches, index -> StringOps.castToString(replacements.get(index)));
  }

  private static String replaceMatches(
      String text, List<?> matches, IntFunction<String> getReplacement) {
    if (matches.isEmpty()) {
      return text;
    }
    StringBuilder builder = new StringBuilder(text.length());
    int offset = 0;
    for (int index = 0; index < matches.size(); index++) {
      int[] offsets = ((PyMatch) matches.get(index)).offsets();
      StringOps.appendWithinLimit(
          builder.append(text, offset, offsets[0]), getReplacement.apply(index));
      offset = offsets[1];
    }
    return builder.append(text, offset, text.length()).toString();
  }

  private static RegexSearch startSearch(
      ExecutionBudget budget, PyPattern pattern, @Nullable Object text) {
    ErrorClass.TYPE_ERROR.raiseIf(text == null);
    return new RegexSearch(budget, pattern, StringOps.castToString(text));
  }
}
