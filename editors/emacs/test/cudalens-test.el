;;; cudalens-test.el --- Drives cudalens through each real client  -*- lexical-binding: t -*-

(require 'cudalens)
(require 'ert)
(require 'flymake)

(cudalens-setup)
(defvar test-root default-directory)
(setq project-find-functions (list (lambda (_) (cons 'transient test-root))))

(defmacro eventually (&rest probe)
  "Wait for PROBE to give something, and return it."
  `(let ((deadline (+ (float-time) (/ (string-to-number (or (getenv "CUDALENS_PATIENCE_MS") "120000")) 1000))) found)
     (while (and (not (setq found (progn ,@probe))) (< (float-time) deadline))
       (accept-process-output nil 0.05))
     (or found (ert-fail '(never saw ,@probe)))))

(defun visit (name &optional text)
  "Visit the project's file NAME, with point after TEXT."
  (find-file (expand-file-name name test-root))
  (goto-char (point-min))
  (when text (search-forward text)))

(defun shows (buffer pattern)
  (and (get-buffer buffer)
       (with-current-buffer buffer (string-match-p pattern (buffer-string)))))

(defun check-editing ()
  (should (eq major-mode 'cudalens-cuda-mode))
  (flymake-start)
  (eventually (seq-some (lambda (each) (string-match-p "breakpoints" (flymake-diagnostic-text each))) (flymake-diagnostics)))
  (visit "blur.cu" "threadIdx.")
  (let ((table (nth 2 (run-hook-with-args-until-success 'completion-at-point-functions))))
    (should (seq-some (lambda (name) (string-prefix-p "z" name)) (all-completions "" table))))
  (visit "blur.cu" "  blu")
  (let* ((backend (xref-find-backend))
         (definition (car (xref-backend-definitions backend (xref-backend-identifier-at-point backend)))))
    (should (string-match-p "__global__ void blur" (xref-item-summary definition))))
  (cudalens-flags)
  (eventually (shows "*cudalens*" "CMakeLists.txt")))

(defun check-debug-command (execute)
  "Check that EXECUTE, given the server's debug command, starts a session."
  (let (launched)
    (cl-letf (((symbol-function 'cudalens--launch) (lambda (settings) (setq launched settings))))
      (funcall execute `(:title "Debug" :command "cudalens.debug"
                         :arguments [(:uri ,(cudalens--uri) :line 7 :condition "x == 1" :configuration (:program "app"))])))
    (should (equal launched `(:program "app" :stopAt (:file ,buffer-file-name :line 7 :condition "x == 1"))))))

(ert-deftest cudalens-eglot-edits ()
  (visit "blur.cu")
  ;; eglot connects after the next command.
  (run-hooks 'post-command-hook)
  (eventually (eglot-managed-p))
  (check-editing)
  (check-debug-command
   (lambda (command)
     (if (fboundp 'eglot-execute)
         (eglot-execute (eglot-current-server) command)
       (eglot-execute-command (eglot-current-server) 'cudalens.debug (plist-get command :arguments))))))

(ert-deftest cudalens-lsp-mode-edits ()
  (setq cudalens-language-client nil lsp-auto-guess-root t lsp-enable-snippet nil lsp-diagnostics-provider :flymake
        lsp-headerline-breadcrumb-enable nil lsp-enable-dap-auto-configure nil)
  (visit "blur.cu")
  (lsp)
  (eventually (lsp--get-buffer-diagnostics))
  (check-editing)
  (check-debug-command (lambda (command) (lsp--execute-command (lsp--read-json (json-encode command))))))

(defun check-debugging (frame finish)
  "Debug a lone file and a core dump.  FRAME gives the selected frame, and FINISH ends a session."
  (setq cudalens-language-client nil)
  (cl-flet ((stopped-in (name line)
              (let ((top (funcall frame)))
                (and top (string-match-p name (plist-get top :name)) (eql (plist-get top :line) line)))))
    (visit "reduce.cu" "std::vector<float> host")
    (let ((line (line-number-at-pos)))
      (cl-letf (((symbol-function 'read-file-name) (lambda (_ _ default _) default)))
        (cudalens-debug))
      (eventually (stopped-in "main" line)))
    (funcall finish)
    (eventually (not (funcall frame)))

    (cudalens-core (expand-file-name "blur.nvcudmp" test-root))
    (eventually (stopped-in "brighten" 12))
    (cudalens-lanes "threadIdx.x + 100")
    (eventually (shows "*cudalens lanes*" "> (5,2,0) +21 +active .* 105"))
    (cudalens-focus "thread 4,5,0")
    (eventually (stopped-in "blur" 26))
    (eventually (shows "*cudalens lanes*" "> (4,5,0)"))
    (with-current-buffer "*cudalens lanes*"
      (goto-char (point-min))
      (search-forward "(3,6,0)")
      (call-interactively (key-binding (kbd "RET"))))
    (eventually (shows "*cudalens lanes*" "> (3,6,0) .* 103"))
    (funcall finish)))

(ert-deftest cudalens-dap-mode-debugs ()
  (defvar dap-exception-breakpoints nil)
  (require 'dap-mode)
  (check-debugging (lambda () (and (dap--session-running (dap--cur-session))
                                   (cudalens--plist (dap--debug-session-active-frame (dap--cur-session)))))
                   (lambda () (dap-disconnect (dap--cur-session)))))

(ert-deftest cudalens-dape-debugs ()
  (require 'dape)
  (visit "reduce.cu")
  (should (equal (file-name-nondirectory (plist-get (dape--config-eval 'cudalens nil) :program)) "reduce.cu"))
  (check-debugging (lambda () (when-let* ((connection (dape--live-connection 'stopped t)))
                                (dape--current-stack-frame connection)))
                   #'dape-quit))
