import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.zip.ZipEntry;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.ElementFilter;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

import com.sun.source.util.JavacTask;

/**
 * Compiles sources into a runnable jar, whatever their public classes are called.
 * Arguments: the jar, then the sources, the main one first.
 */
public final class JarBuilder {
    private static final Map<String, ByteArrayOutputStream> CLASSES = new LinkedHashMap<>();
    private static String mainClass;
    private static boolean mainIsPublic;

    private static JavaFileObject source(String path) throws IOException {
        String text = new String(Files.readAllBytes(new File(path).toPath()), StandardCharsets.UTF_8);
        return new SimpleJavaFileObject(new File(path).toURI(), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return text.startsWith("\uFEFF") ? text.substring(1) : text;
            }

            @Override
            public String getName() {
                return path;
            }

            @Override
            public boolean isNameCompatible(String name, Kind kind) {
                return !name.endsWith("-info");
            }
        };
    }

    private static JavaFileManager inMemory(JavaCompiler compiler) {
        return new ForwardingJavaFileManager<JavaFileManager>(compiler.getStandardFileManager(null, null, null)) {
            @Override
            public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return new SimpleJavaFileObject(URI.create("memory:///class"), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        CLASSES.put(name.replace('.', '/') + ".class", new ByteArrayOutputStream());
                        return CLASSES.get(name.replace('.', '/') + ".class");
                    }
                };
            }
        };
    }

    /** The first public class with a main method wins, or else the first class with one. */
    private static void findMain(JavacTask task, Iterable<? extends Element> elements) {
        for (TypeElement type : ElementFilter.typesIn(elements)) {
            boolean isPublic = type.getModifiers().contains(Modifier.PUBLIC);
            for (ExecutableElement method : ElementFilter.methodsIn(type.getEnclosedElements())) {
                if (method.getSimpleName().contentEquals("main")
                        && method.getModifiers().contains(Modifier.STATIC)
                        && method.getParameters().size() == 1
                        && (mainClass == null || (isPublic && !mainIsPublic))) {
                    mainClass = task.getElements().getBinaryName(type).toString();
                    mainIsPublic = isPublic;
                }
            }
            findMain(task, type.getEnclosedElements());
        }
    }

    /** Entries get a fixed time, so that the same source gives the same jar. */
    private static void add(JarOutputStream jar, String name, byte[] content) throws IOException {
        ZipEntry entry = new ZipEntry(name);
        entry.setTime(1000000000000L);
        jar.putNextEntry(entry);
        jar.write(content);
    }

    public static void main(String[] arguments) throws IOException {
        List<JavaFileObject> sources = new ArrayList<>();
        for (String path : new LinkedHashSet<>(Arrays.asList(arguments).subList(1, arguments.length))) {
            sources.add(source(path));
        }
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        boolean[] failed = {false};
        JavacTask task = (JavacTask) compiler.getTask(null, inMemory(compiler), diagnostic -> {
            failed[0] |= diagnostic.getKind() == javax.tools.Diagnostic.Kind.ERROR;
            System.err.println(diagnostic);
        }, Arrays.asList("-proc:none", "-XDstringConcat=inline"), null, sources);
        findMain(task, task.analyze());
        if (!failed[0]) {
            task.generate();
        }
        if (!failed[0] && mainClass == null) {
            System.err.println("error: no class has a method public static void main(String[])");
        }
        if (failed[0] || mainClass == null) {
            System.exit(1);
        }
        try (JarOutputStream jar = new JarOutputStream(new FileOutputStream(arguments[0]))) {
            String manifest = "Manifest-Version: 1.0\nMain-Class: " + mainClass + "\n";
            add(jar, "META-INF/MANIFEST.MF", manifest.getBytes(StandardCharsets.UTF_8));
            for (Map.Entry<String, ByteArrayOutputStream> compiled : CLASSES.entrySet()) {
                add(jar, compiled.getKey(), compiled.getValue().toByteArray());
            }
        }
    }
}
