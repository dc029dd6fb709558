package kochab;

import java.io.File;
import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Local files without Hadoop, which starts a process for each one that it writes. */
public final class PlainFileIO implements FileIO {
  private static final long serialVersionUID = 1;

  private static File file(String location) {
    return new File(location.replaceFirst("^file:", ""));
  }

  @Override
  public InputFile newInputFile(String location) {
    return Files.localInput(file(location));
  }

  @Override
  public OutputFile newOutputFile(String location) {
    return Files.localOutput(file(location));
  }

  @Override
  public void deleteFile(String location) {
    file(location).delete();
  }
}
