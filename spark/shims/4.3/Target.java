package winnow.spark;

/** The minor version of Spark that this jar is for. */
interface Target {
  String SPARK = "4.3";
}
